# Save as .github/workflows/patches.yml, in a uv project that `patches init` has set up.
name: Patches

on: pull_request

permissions:
  contents: read

jobs:
  # Shows a reviewer the code that the patches generate, and fails if one does not fit.
  review:
    if: github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: astral-sh/setup-uv@v7
      - run: uv run --locked patches apply
      - run: |
          { echo '````diff'; uv run --locked patches diff; echo '````'; } >>"$GITHUB_STEP_SUMMARY"

  # Carries the patches to the releases in Dependabot's pull request.
  update:
    if: github.actor == 'dependabot[bot]' && github.event.pull_request.user.login == 'dependabot[bot]'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.head_ref }}
          persist-credentials: false # Checks run the new release's code.
      - uses: astral-sh/setup-uv@v7
      - run: uv run --locked patches update
      - run: uv run --locked patches apply --prune
      - run: |
          { echo '````diff'; uv run --locked patches diff; echo '````'; } >>"$GITHUB_STEP_SUMMARY"
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add --all patches
          git diff --cached --quiet && exit
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git commit --message 'Carry the patches to the new releases' --message '[dependabot skip]'
          gh auth setup-git
          git push
