# Fails a pull request that makes a benchmark more than 5% slower. Copy it to .github/workflows/.
name: performance
on: pull_request
permissions: {contents: read, pull-requests: write}
jobs:
  not-worse:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/aba@v0.2.0 # the repository that you get aba from
        with:
          build: make
          run: ./bench
