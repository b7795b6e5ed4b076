# Deploys the flows of the installed package to the work pool `pixelfence`. See docs/schedules.md.
#
#   prefect --no-prompt deploy --all --prefect-file infra/prefect.yaml
#
# PIXELFENCE_STORE and PIXELFENCE_SUITE are read when you deploy, and Prefect keeps them: put no secret in either.
name: pixelfence

# No code is fetched. A worker would otherwise run each flow in a folder that it then deletes, relative paths and all.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $PIXELFENCE_WORKDIR }}"

definitions:
  pool: &pool
    name: pixelfence
  store: &store
    store: "{{ $PIXELFENCE_STORE }}"

deployments:
  - name: evaluate
    entrypoint: pixelfence.flows.evaluation.evaluate
    work_pool: *pool
    parameters:
      <<: *store
      locked: false # with true, a suite without its lock file is an ERROR

  - name: bisect
    entrypoint: pixelfence.flows.evaluation.bisect
    work_pool: *pool
    parameters: *store

  - name: attempts
    entrypoint: pixelfence.flows.attempt_rates.attempts
    work_pool: *pool
    parameters: *store

  - name: releases
    entrypoint: pixelfence.flows.scheduling.evaluate_releases
    work_pool: *pool
    parameters:
      <<: *store
      suite: "{{ $PIXELFENCE_SUITE }}"
      locked: false
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
