name: aba performance gate
description: Fails a pull request that makes any of a project's benchmarks slower.
branding: {icon: activity, color: green}

inputs:
  run:
    description: The shell command that runs the benchmarks.
    required: true
  build:
    description: The shell command that builds them, if they need building.
    default: ''
  margin:
    description: The slowdown that is tolerated.
    default: 5%
  time:
    description: For how long trials may go on.
    default: 10min
  better:
    description: Whether `lower` or `higher` is better, for results whose name and unit do not say.
    default: ''

outputs:
  folder:
    description: A folder with the run and its reports.
    value: ${{ steps.compare.outputs.folder }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/gate" prepare'
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/gate" install'
    # Saved now, since a job whose gate fails would not save it at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.key }}
    - id: compare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/gate" compare'
      env:
        ABA_GATE_RUN: ${{ inputs.run }}
        ABA_GATE_BUILD: ${{ inputs.build }}
        ABA_GATE_MARGIN: ${{ inputs.margin }}
        ABA_GATE_TIME: ${{ inputs.time }}
        ABA_GATE_BETTER: ${{ inputs.better }}
    # Only this step has the token, so the pull request's own code is not handed it.
    - if: ${{ !cancelled() && steps.compare.outputs.folder }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/gate" comment'
      env:
        ABA_GATE_RUN: ${{ inputs.run }}
        ABA_GATE_FOLDER: ${{ steps.compare.outputs.folder }}
        ABA_GATE_PLACE: ${{ toJSON(matrix) }}
        GH_TOKEN: ${{ github.token }}
