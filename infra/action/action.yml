name: pixelfence
description: Evaluate a pixelfence suite, write the job summary, and upload the evidence when it does not pass.

inputs:
  suite:
    description: The suite's YAML file, or its URL.
    required: true
  release:
    description: Fills {release} in the suite's paths.
    default: ""
  tier:
    description: Only the cases of this tier.
    default: ""
  store:
    description: >-
      A folder or a URL such as s3://bucket/x. It holds unredacted pixels and is never uploaded.
      By default $PIXELFENCE_STORE, or else a folder that ends with the job.
    default: ""
  report-only:
    description: With true, FAIL and REVIEW are reported and the step succeeds. ERROR always fails it.
    default: "false"
  evidence:
    description: >-
      Which pixels the report shows: none, crops, full, or suite for whatever `pixelfence run` would show by itself.
      Anyone who can read the repository can download an upload.
    default: none
  upload:
    description: When the evidence is uploaded. One of failure (every status but PASS), always and never.
    default: failure
  artifact-name:
    description: The name of the upload. Each use of the action in one workflow run needs its own.
    default: pixelfence-evidence
  retention-days:
    description: How long GitHub keeps the upload.
    default: "7"
  extras:
    description: Extras to install, such as ocr,heic.
    default: ""
  models:
    description: Models to download from Hugging Face, such as judge,faces.
    default: ""
  arguments:
    description: More options of `pixelfence run`, one on each line. No shell reads them, so quote nothing.
    default: ""

outputs:
  status:
    description: PASS, FAIL, REVIEW or ERROR, whatever report-only is.
    value: ${{ steps.evaluate.outputs.status || 'ERROR' }}
  run-id:
    description: The run's id in the store. Empty when the run could not start.
    value: ${{ steps.evaluate.outputs.run-id }}
  folder:
    description: The folder that holds run.json, results.parquet, junit.xml, summary.md and report.html.
    value: ${{ steps.evaluate.outputs.folder }}
  artifact-url:
    description: Where the upload is. Empty when there is none.
    value: ${{ steps.upload.outputs.artifact-url }}

# Inputs reach the shell only through `env`: an expression inside `run` would be read as code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false # later steps keep the job's own Python

    - id: install
      name: Install pixelfence
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        MODELS: ${{ inputs.models }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"

    - id: evaluate
      name: Evaluate the suite
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_TIER: ${{ inputs.tier }}
        INPUT_STORE: ${{ inputs.store }}
        INPUT_REPORT_ONLY: ${{ inputs.report-only }}
        INPUT_EVIDENCE: ${{ inputs.evidence }}
        INPUT_UPLOAD: ${{ inputs.upload }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: |
        source "$GITHUB_ACTION_PATH/libraries.sh"
        exec "$PYTHON" -I "$GITHUB_ACTION_PATH/evaluate.py"

    - id: upload
      name: Upload the evidence
      if: ${{ !cancelled() && steps.evaluate.outputs.upload == 'true' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.evaluate.outputs.folder }}
        retention-days: ${{ inputs.retention-days }}
