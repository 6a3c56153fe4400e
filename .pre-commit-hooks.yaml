- id: patches-lint
  name: patches lint
  description: Validates the patch files that have changed, or whose diffs have.
  entry: patches lint
  language: python
  files: (^|/)patches/.*\.(toml|diff|patch)$
  # Not Debian's, not hidden files, and not npm's `name+1.2.3.patch` or pnpm's `name@1.2.3.patch`.
  exclude: (^|/)(debian/patches/|patches/((.*/)?\.|[^/]+[+@]\d[^/]*\.patch$))
  require_serial: true

- id: patches-update-check
  name: patches update --check
  description: Fails if a pin has moved past a patch. It finds the project's lock, or takes `--lock` in `args`.
  entry: patches update --check
  language: python
  files: (^|/)(patches/.*|uv\.lock|poetry\.lock|pdm\.lock|pylock(\.[^/]+)?\.toml|(requirements|constraints)[^/]*(/[^/]+)?\.(txt|lock))$
  pass_filenames: false
