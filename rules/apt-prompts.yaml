id: apt-prompts
group: build
severity: warning
needs: [dockerfile]
summary: An apt install will wait for input
why: >-
  Without -y apt asks before it installs. tzdata and keyboard-configuration, which NVIDIA's meta packages pull in, ask
  questions even with it.
symptom: a build that hangs at 'Configuring keyboard-configuration'
fix: put DEBIAN_FRONTEND=noninteractive before the command
