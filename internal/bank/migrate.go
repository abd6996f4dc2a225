package bank

// migrateFormat1 turns a bank of format 1 into one of format 2.
const migrateFormat1 = `
	ALTER TABLE episodes ADD COLUMN health TEXT;
	ALTER TABLE branches ADD COLUMN health TEXT;
	ALTER TABLE trials ADD COLUMN health TEXT;
	PRAGMA user_version = 2;`

// viewFormat1 shows a reader the same, and leaves the file as it is. A temporary
// view hides the table of its name.
const viewFormat1 = `
	PRAGMA temp_store = MEMORY;
	CREATE TEMP VIEW episodes AS SELECT *, NULL AS health FROM main.episodes;
	CREATE TEMP VIEW branches AS SELECT *, NULL AS health FROM main.branches;
	CREATE TEMP VIEW trials AS SELECT *, NULL AS health FROM main.trials;`
