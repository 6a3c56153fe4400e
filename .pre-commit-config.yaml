# The linters of .ci/run, from the same .venv.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and lint-imports
        entry: .ci/lint
        language: system
        types_or: [python, toml]
        pass_filenames: false
