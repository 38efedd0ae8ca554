# Copy into .gitlab-ci.yml, and add a weekly pipeline schedule. It installs reportgen from this
# checkout; in a repository of your own, install it from its git URL instead.
# The job commits the history. Under Settings > CI/CD > Job token permissions, allow Git push
# requests to the repository, and let the schedule's owner push to the branch.
weekly-report:
  image: python:3.12-slim
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: weekly-report
  before_script:
    - apt-get update
    - apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 git
    - pip install .
  script:
    - reportgen run examples/weekly/spec.yaml || status=$?
    # Keep the history, even when a gate failed. Not in a cache: GitLab drops one after 14 days.
    - |
      if [ -d examples/weekly/history ]; then
        git config user.name "Weekly report"
        git config user.email "weekly-report@example.invalid"
        git add --force "examples/weekly/history/*.json"
        git diff --cached --quiet || git commit -m "Add this week's results to the history"
        git pull --rebase "$CI_REPOSITORY_URL" "$CI_COMMIT_BRANCH"
        git push "$CI_REPOSITORY_URL" "HEAD:refs/heads/$CI_COMMIT_BRANCH"
      fi
    - exit "${status:-0}"
  artifacts:
    when: always
    paths: [examples/weekly/out]
    reports:
      junit: examples/weekly/out/junit.xml
