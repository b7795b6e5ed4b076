# shellcheck shell=bash
# Sourced. setup-python's builds find libpython by themselves only under /opt/hostedtoolcache, which a self-hosted
# runner does not use, and with `update-environment: false` it sets no LD_LIBRARY_PATH.
libraries=$(dirname "$(dirname "$(command -v "$PYTHON")")")/lib
if compgen -G "$libraries/libpython3*.so*" >/dev/null; then
  export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
else
  libraries=
fi
