- id: patches-lint
  name: patches lint
  description: Validates the patch files that have changed, or whose diffs have.
  entry: patches lint
  language: python
  files: (^|/)patches/.*\.(toml|diff|patch)$
  exclude: (^|/)(debian/patches/|patches/(.*/)?\.)
  require_serial: true

- id: patches-update-check
  name: patches update --check
  description: Fails if a pin has moved past a patch. Name the lock file in `args`.
  entry: patches update --check
  args: [--lock, uv.lock]
  language: python
  files: (^|/)(patches/.*|uv\.lock|poetry\.lock|pylock(\.[^/]+)?\.toml|(requirements|constraints)[^/]*(/[^/]+)?\.(txt|lock))$
  pass_filenames: false
