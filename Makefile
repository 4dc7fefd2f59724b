PORT ?= 18080
SHOP := fixtures/shop/target/shop.jar
ZOO := fixtures/zoo/target/zoo.jar
OFFICE := fixtures/office/target/office.jar
DIARY := fixtures/diary/target/diary.jar
DEPOT := fixtures/depot/target/depot.jar
KIOSK := fixtures/kiosk/target/kiosk.jar
GARAGE := fixtures/garage/target/garage.jar
LEAKHOUND := $(or $(CARGO_TARGET_DIR),target)/debug/leakhound
PYTHON_TOOLS := .tools/venv/bin
# As `spring-boot:run` does, this leaves out the optimizing compiler, which would take a core.
START_SHOP := java -Xmx512m -XX:TieredStopAtLevel=1 -jar $(SHOP) --server.port=$(PORT)
H2 := fixtures/stock/h2/target/h2-2.1.214.jar
SELENIUM := leakhound/tests/programs/target/class-path
GRID := leakhound/tests/programs/grid/target/class-path
MAVEN_DEPENDENCY := org.apache.maven.plugins:maven-dependency-plugin:3.8.1

.PHONY: build demo test lint

build:
	@tools/install build demo
	@$(MAKE) --no-print-directory --silent $(SHOP) $(ZOO) $(OFFICE)
	cargo build --locked --workspace

$(SHOP): fixtures/shop/pom.xml $(shell find fixtures/shop/src -type f)
	@echo "Building the shop" >&2
	mvn --batch-mode --quiet --file fixtures/shop/pom.xml package

$(DEPOT): fixtures/depot/pom.xml $(shell find fixtures/depot/src -type f)
	mvn --batch-mode --quiet --file $< package

$(KIOSK): fixtures/kiosk/pom.xml $(shell find fixtures/kiosk/src -type f)
	mvn --batch-mode --quiet --file $< package

$(GARAGE): fixtures/garage/pom.xml $(shell find fixtures/garage/src -type f)
	mvn --batch-mode --quiet --file $< package

$(ZOO): $(shell find fixtures/zoo/src -type f)
	javac --release 8 -Xlint:-options -d $(@D)/classes $(filter %.java,$^)
	cp $(filter %.html,$^) $(@D)/classes/com/example/zoo
	jar --create --file $@ --main-class com.example.zoo.Zoo -C $(@D)/classes .

$(OFFICE): $(shell find fixtures/office/src -type f)
	javac --release 17 -d $(@D)/classes $(filter %.java,$^)
	cp $(filter %.html %.js,$^) $(@D)/classes/com/example/office
	jar --create --file $@ --main-class com.example.office.Office -C $(@D)/classes .

$(DIARY): $(shell find fixtures/diary/src -type f)
	javac --release 17 -d $(@D)/classes $^
	jar --create --file $@ --main-class com.example.diary.Diary -C $(@D)/classes .

$(H2):
	mvn --batch-mode --quiet $(MAVEN_DEPENDENCY):copy \
		-Dartifact=com.h2database:h2:2.1.214 -DoutputDirectory=$(@D)

%/target/class-path: %/pom.xml
	mvn --batch-mode --quiet --file $< $(MAVEN_DEPENDENCY):build-classpath -Dmdep.outputFile=$(CURDIR)/$@

# Status 1 says that leaks were found, which is what the demo is for.
demo: build
	LEAKHOUND_PASSWORD=wonderland $(LEAKHOUND) hunt http://localhost:$(PORT) --user alice \
		--launch '$(START_SHOP)' --source fixtures/shop || [ $$? = 1 ]

test: build $(DIARY) $(DEPOT) $(KIOSK) $(GARAGE) $(H2) $(SELENIUM) $(GRID)
	@tools/install test
	mvn --batch-mode --quiet --file plugins/junit/pom.xml install
	$(PYTHON_TOOLS)/pytest --quiet
	cargo test --locked --workspace

lint:
	@tools/install build demo lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings
	tools/check-api
	$(PYTHON_TOOLS)/ruff check
	$(PYTHON_TOOLS)/ruff format --check
	$(PYTHON_TOOLS)/mypy
	mvn --batch-mode --no-transfer-progress --file tools/lint/pom.xml checkstyle:check
	tools/lint/node_modules/.bin/eslint --config tools/lint/eslint.config.mjs bench browser explore fixtures \
		leakhound page-script replay report uaes
	tools/lint/node_modules/.bin/tsc --project tools/lint
	tools/lint/node_modules/.bin/tsc --project tools/lint/tsconfig.web.json
	shellcheck .ci/run tools/check-api tools/install tools/rustdoc-json fixtures/stock/*/start
