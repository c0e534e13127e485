# Fills the cache that commands start from, since a comment's run may not save one. It calls no model and writes nothing to the repository.
name: Autoducks cache
on:
  schedule: [{cron: "7 0 * * *"}] # entries expire on Monday at 00:00 UTC; init keeps your edits to this line
  workflow_dispatch:
permissions: {}
concurrency: autoducks-cache

jobs:
  fill:
    if: >-
      github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {contents: read}
    steps:
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/autoducks
          key: autoducks-${{ runner.arch }}-
          restore-keys: autoducks-${{ runner.arch }}-
      - id: fill
        uses: org/autoducks-action@v1
        with:
          mode: fill-cache
          cache-dir: ${{ runner.temp }}/autoducks
      - if: steps.fill.outputs.cache-changed == 'true'
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/autoducks
          key: autoducks-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}
