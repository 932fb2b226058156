version: 1
id: old-torch
severity: note
summary: torch 1 is past its end of life
when:
  package: { name: torch, version: <2 }
  not: { any: [{ env: { name: LEGACY, matches: "1" } }, { label: { name: legacy } }, { file: /legacy }, { history: legacy }] }
  all: [{ target: { name: old, gpu: Z80, driver: <450, runtime: gke } }]
