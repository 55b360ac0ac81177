# Copy to .github/workflows/ in your RAG service's repository, and change the values in `env`.
# Each night it evaluates the default branch in full. Each pull request is gated on the thresholds,
# and against the latest night that passed.
name: RAG quality

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

env:
  # Pin it: a new version may have a new scorer, whose results do not compare with the last night's.
  RAG_MONITOR_PACKAGE: ./vendor/rag-monitor
  # hit_rate@8 and ndcg@8 need `relevant_ids`. Without those, use context_recall.
  PULL_REQUEST_METRICS: hit_rate@8,ndcg@8,faithfulness,hallucination_rate

  # To ask a running service:
  GOLDEN_SET: eval/golden.jsonl
  PREPARE: ./scripts/start-for-ci # Returns once the service answers.
  TARGET: http://127.0.0.1:8800/ask
  # RAG_MONITOR_TARGET_CONCURRENCY: 1 # If a small runner makes a good build fail latency_p95.

  # Or, in place of those three, to gate a file that holds the answers, such as a Ragas CSV:
  # GOLDEN_SET: eval/answers.csv
  # PREPARE: ./scripts/write-answers eval/answers.csv # "" if the file is committed.
  # TARGET: ""

permissions:
  contents: read

concurrency:
  group: rag-quality-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        # PyTorch's CPU build goes first, since the default one brings gigabytes of GPU libraries.
        run: |
          pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch
          pip install "$RAG_MONITOR_PACKAGE"

      - name: Restore the models and cached scores
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/huggingface
            ~/.cache/rag-monitor
          key: rag-monitor-${{ hashFiles(env.GOLDEN_SET) }}
          restore-keys: rag-monitor-

      - name: Restore the latest nightly report
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: baseline
          key: rag-baseline-${{ github.run_id }}
          restore-keys: rag-baseline-

      - name: Start the service, or write the answers
        run: eval "$PREPARE"

      - name: Gate
        env:
          # Empty at night, which means every gated metric.
          METRICS: ${{ github.event_name == 'pull_request' && env.PULL_REQUEST_METRICS || '' }}
        run: |
          flags=(--metrics "$METRICS")
          if [ -n "$TARGET" ]; then flags+=(--target "$TARGET"); fi
          if [ -f baseline/report.json ]; then
            flags+=(--against baseline/report.json)
          elif [ "${GITHUB_EVENT_NAME:-}" = pull_request ]; then
            echo "::warning::No passing night's report was found, so only thresholds apply."
          fi
          if [ -f eval/waivers.yaml ]; then flags+=(--waivers eval/waivers.yaml); fi
          rag-monitor gate "$GOLDEN_SET" "${flags[@]}" \
            -o out/report.json -o out/report.html -o out/junit.xml -o out/summary.md

      - name: Show the result on the run's page
        if: ${{ !cancelled() && hashFiles('out/summary.md') != '' }}
        run: cat out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rag-quality
          path: out

      - name: Make this night's report the baseline
        if: github.event_name != 'pull_request'
        run: mkdir -p baseline && cp out/report.json baseline/
      - if: github.event_name != 'pull_request'
        uses: actions/cache/save@v4
        with:
          path: baseline
          key: rag-baseline-${{ github.run_id }}
