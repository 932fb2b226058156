# imagelint's own image, built from its Containerfile, is expected beside yours.
# A build keeps no disk, so the cache lives in the registry.
substitutions:
  _REPOSITORY: us-docker.pkg.dev/my-project/ml
steps:
  - name: gcr.io/cloud-builders/docker
    args: [build, -t, $_REPOSITORY/app:$BUILD_ID, .]
  - name: gcr.io/cloud-builders/docker
    args: [push, $_REPOSITORY/app:$BUILD_ID]
  - name: gcr.io/cloud-builders/gcloud
    entrypoint: bash
    args: [-c, gcloud auth print-access-token > /builder/home/token]
  - name: $_REPOSITORY/imagelint
    env: [REPOSITORY=$_REPOSITORY, TAG=$BUILD_ID]
    script: |
      #!/bin/sh
      login="{\"username\": \"oauth2accesstoken\", \"password\": \"$(cat /builder/home/token)\"}"
      export DOCKER_AUTH_CONFIG="{\"auths\": {\"${REPOSITORY%%/*}\": $login}}"
      imagelint "$REPOSITORY/app:$TAG" --dockerfile Dockerfile --cache-registry "$REPOSITORY/imagelint-cache"
