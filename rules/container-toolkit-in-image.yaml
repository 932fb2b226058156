id: container-toolkit-in-image
group: driver
severity: note
summary: The NVIDIA container toolkit is installed inside the image
why: The toolkit runs on the host to start containers. Inside one it does nothing.
fix: remove it from the image, and install it on the node
quiet_on: images that run containers themselves
when:
  package: { kind: container-toolkit }
  not: { package: { kind: container-engine } }
