version: 1
gpus: [{ models: [Z80], capability: "3.7", class: tesla, first_driver: 340 }]
frameworks:
  - { name: ours, distributions: [ours], imports: [torch], steps: [{ load: [ours/_C.so], need: gpu }], kernels: any }
