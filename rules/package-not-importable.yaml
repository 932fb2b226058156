id: package-not-importable
group: python
severity: warning
needs: [layers]
summary: The framework is installed for another Python than the one that starts
why: Activating an environment in a RUN does not outlast that step, and one user cannot see another's ~/.local.
symptom: ModuleNotFoundError
fix: put the environment's bin folder first on PATH with ENV, or install with the Python that starts
quiet_on: activation by an entry script, conda run or uv run
