# IMAGELINT_IMAGE names the image that you built from imagelint's Containerfile.
imagelint:
  stage: test
  image: { name: $IMAGELINT_IMAGE, entrypoint: [""] }
  variables:
    IMAGELINT_CACHE_DIR: .imagelint-cache
  cache: { key: imagelint, paths: [.imagelint-cache], when: always }
  script:
    - |
      export DOCKER_AUTH_CONFIG="{\"auths\": {\"$CI_REGISTRY\": {\"username\": \"$CI_REGISTRY_USER\", \"password\": \"$CI_REGISTRY_PASSWORD\"}}}"
    - imagelint "$CI_REGISTRY_IMAGE:$CI_COMMIT_SHA" --dockerfile Dockerfile -o gitlab=quality.json -o junit=junit.xml
  artifacts:
    when: always
    reports: { codequality: quality.json, junit: junit.xml }
