name: Leaks
on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
  security-events: write
jobs:
  hunt:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 21, cache: maven }
      # Ubuntu keeps Chromium from making the user namespace that its sandbox needs.
      - name: Allow the browser's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install leakhound
        env:
          REPOSITORY: ${{ vars.LEAKHOUND_REPOSITORY }}
        run: |
          cargo install --locked --git "$REPOSITORY" leakhound
          pip install selenium pytest
      - run: mvn --batch-mode package -DskipTests
      # The runner's chromedriver is that of its Google Chrome.
      - name: Hunt
        run: >
          leakhound hunt http://localhost:8080 tests/ --launch 'java -jar target/app.jar'
          --chromium google-chrome
          --source . --baseline leakhound-baseline.toml --reports reports --budget 30m
      - if: ${{ !cancelled() }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v3
        with: { sarif_file: reports/findings.sarif }
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: { name: leakhound, path: reports }
