id: user-unprepared
group: python
severity: warning
needs: [layers]
summary: The user has no account or no cache folder, and a package needs one
why: >-
  torch.compile names its cache after the user, and Numba, Triton and Hugging Face's hub write below the home folder.
  A bare UID has no name, and often no home.
symptom: >-
  KeyError: 'getpwuid(): uid not found'; no locator available for file
fix: add the user with a home, or set the package's cache variable
quiet_on: root; USER or the package's cache variable set; a volume at the folder; packages that are not imported
