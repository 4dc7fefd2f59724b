# Set LEAKHOUND_REPOSITORY in the project's variables.
default:
  image: rust:1-bookworm
  before_script:
    - apt-get update
    - apt-get install -y maven default-jdk-headless chromium chromium-driver python3-selenium python3-pytest
    - cargo install --locked --git "$LEAKHOUND_REPOSITORY" leakhound

hunt:
  stage: test
  parallel: 4
  script:
    - mvn --batch-mode package -DskipTests
    # The next job gives the verdict. Status 2 is a fault in the set-up.
    - >
      leakhound hunt http://localhost:8080 tests/ --launch 'java -jar target/app.jar'
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shard-$CI_NODE_INDEX" || [ $? != 2 ]
  artifacts:
    paths: [shard-*/]

report:
  stage: .post
  script:
    - leakhound report shard-*/ --source . --baseline leakhound-baseline.toml --reports reports
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/junit.xml
