# Copy to .github/workflows/. It installs reportgen from this checkout; in a repository of your own,
# install it from its git URL instead.
name: Weekly report

on:
  schedule:
    - cron: "0 6 * * 1"
  workflow_dispatch:

permissions:
  contents: write # to commit the history

concurrency: weekly-report

jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: |
          sudo apt-get update
          sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
          pip install .
      - name: Write the reports
        run: reportgen run examples/weekly/spec.yaml
      - name: Keep the reports, even when a gate failed
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: weekly-report
          path: examples/weekly/out
      # Not in a cache: GitHub drops one that has gone unused for a week.
      - name: Keep the history
        if: ${{ !cancelled() && hashFiles('examples/weekly/history/**/*.json') != '' }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add --force "examples/weekly/history/*.json"
          git diff --cached --quiet || git commit -m "Add this week's results to the history"
          git pull --rebase
          git push
