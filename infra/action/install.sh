#!/usr/bin/env bash
# Install the checkout that this file is in, at the tested versions, and put only `pixelfence` on the job's PATH.
set -euo pipefail

extras=${EXTRAS//[[:space:]]/}
known='(dask|heic|judge|ocr|openai)'
if ! [[ $extras =~ ^($known(,$known)*)?$ ]]; then # pip would only warn
  echo "::error title=pixelfence::The input \`extras\` takes dask, heic, judge, ocr and openai, with commas between them."
  exit 2
fi

venv=$RUNNER_TEMP/pixelfence-venv
cd "$(dirname "$0")/../.."
# shellcheck source=infra/action/libraries.sh
source infra/action/libraries.sh
"$PYTHON" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --constraint constraints.txt ".${extras:+[$extras]}"

mkdir -p "$venv/command"
{
  echo '#!/usr/bin/env bash'
  # shellcheck disable=SC2016 # for the command to expand when it runs
  [ -z "$libraries" ] || printf 'export LD_LIBRARY_PATH=%q${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\n' "$libraries"
  printf 'exec %q "$@"\n' "$venv/bin/pixelfence"
} >"$venv/command/pixelfence"
chmod +x "$venv/command/pixelfence"
echo "$venv/command" >>"$GITHUB_PATH"

IFS=', ' read -ra models <<<"${MODELS:-}"
for model in "${models[@]}"; do
  "$venv/command/pixelfence" models download -- "$model"
done
