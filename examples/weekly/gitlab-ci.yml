# Copy into .gitlab-ci.yml, and add a weekly pipeline schedule. It installs reportgen from this
# checkout; in a repository of your own, install it from its git URL instead.
weekly-report:
  image: python:3.12-slim
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: weekly-report
  before_script:
    - apt-get update
    - apt-get install -y libpango-1.0-0 libpangoft2-1.0-0
    - pip install .
  script:
    - reportgen run examples/weekly/spec.yaml
  # A cache can be cleared, and the history then starts again. Commit the folder if you must keep it.
  cache:
    key: weekly-report-history
    paths: [examples/weekly/history]
    when: always
  artifacts:
    when: always
    paths: [examples/weekly/out]
    reports:
      junit: examples/weekly/out/junit.xml
