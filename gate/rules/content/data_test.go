package content

import "testing"

func TestMigrations(t *testing.T) {
	const (
		table, column, rows, down = string(dropsTable), string(dropsColumn), string(deletesRows), "on the way down"
		sql, rails, django        = "db/migrations/1_a.sql", "db/migrate/1_a.rb", "shop/migrations/0002_a.py"
		knex, ef, laravel         = "migrations/1_a.ts", "Shop/Migrations/1_A.cs", "database/migrations/1_a.php"
	)
	for _, c := range [][3]string{
		{table, sql, "DrOp /* a */\n TABLE a;"}, {table, "db/V2__a.sql", "drop schema a;"}, {table, sql, "DROP TYPE a CASCADE;"},
		{table, sql, "DO $$ BEGIN EXECUTE 'DROP TABLE a'; END $$;"}, {table, sql, "/*!50001 DROP TABLE a */;"},
		{table, sql, "-- it's\nDROP TABLE a;"},
		{table, "migrations/2_drop_test.sql", "DROP TABLE a;"}, {column, sql, `ALTER TABLE a DROP CONSTRAINT b, DROP "c";`},
		{column, "prisma/migrations/1/migration.sql", "ALTER TABLE a DROP COLUMN b;"}, {rows, sql, "TRUNCATE a;"}, {rows, sql, "delete\nfrom a;"},
		{rows, sql, "DELETE a FROM a JOIN b;"}, {rows, sql, "DELETE a WHERE b;"},
		{fine, sql, "-- DROP TABLE a;\nINSERT INTO a VALUES ('delete from cart');"}, {fine, sql, "GRANT DELETE, TRUNCATE ON a TO b;"},
		{fine, sql, "ALTER TABLE a ADD b int REFERENCES c ON DELETE CASCADE, ALTER d DROP NOT NULL;\nDROP INDEX e;"},
		{fine, "queries/cart.sql", "DELETE FROM a;"}, {fine, "tests/migrations/1.sql", "DROP TABLE a;"},
		{fine, "docs/migration.md", "DROP TABLE a;"},
		{fine, sql, "-- +goose Up\nCREATE TABLE IF NOT EXISTS public.a (id int);\n-- +goose Down\nDROP TABLE IF EXISTS \"a\";"},
		{down, sql, "-- +goose Up\nALTER TABLE a ADD b int;\n-- +goose Down\nDROP TABLE a;"},
		{table, sql, "-- migrate:down\nSELECT 1;\n-- migrate:up\nCREATE TABLE a (id int);\nDROP TABLE a;"},
		{table, rails, "drop_table :a"}, {column, rails, "remove_column :a, :b"}, {rows, rails, "A.where(b: 1).delete_all"},
		{rows, rails, "A.find_each(&:destroy)"}, {table, rails, "execute <<~SQL\n  DROP TABLE a\nSQL"},
		{fine, rails, "add_foreign_key :a, :b, on_delete: :cascade\nremove_index :a, :c"},
		{fine, rails, "def up\n  add_column :a, :b, :text\nend\n\ndef down\n  remove_column :a, :b\nend"},
		{column, rails, "def down\n  add_column :a, :b, :text\nend\n\ndef up\n  remove_column :a, :b\nend"},
		{table, django, "migrations.DeleteModel(name='A')"}, {column, django, "migrations.RemoveField('a', 'b')"},
		{rows, django, "A.objects.all().delete()"},
		{fine, django, "models.ForeignKey(on_delete=django.db.models.deletion.CASCADE)"},
		{column, "alembic/versions/a.py", "op.drop_column('a', 'b')"},
		{fine, "alembic/versions/a.py", "def upgrade():\n    op.create_table('a')\n\ndef downgrade() -> None:\n    op.drop_table('a')"},
		{table, knex, "knex.schema.dropTableIfExists('a')"}, {rows, knex, "knex('a').del()"}, {rows, knex, "queryInterface.bulkDelete('a')"},
		{column, knex, "await runner.query(`ALTER TABLE \"a\" DROP COLUMN \"b\"`)"},
		{fine, knex, "exports.up = (k) => k.schema.createTable('a', (t) => t.text('b').onDelete('CASCADE'))\n" +
			"exports.down = (k) => k.schema.dropTable('a')"},
		{column, ef, `builder.DropColumn(name: "B", table: "A");`}, {rows, ef, `builder.DeleteData(table: "A");`},
		{fine, ef, "void Up(B b)\n{\n  b.CreateTable(\n    name: \"A\");\n}\nprotected override void Down(B b)\n{\n  b.DropTable(\n" +
			"    name: \"A\");\n}"},
		{table, "db/changelog/a.xml", "<!-- a --><dropTable/>"}, {fine, rails, `a.body.delete("b")`},
		{table, laravel, "Schema::dropIfExists('a');"}, {rows, laravel, "DB::table('a')->truncate();"},
		{fine, laravel, "function up() {\n  Schema::create('a', $f);\n}\npublic function down(): void\n{\n  Schema::dropIfExists('a');\n}"},
		{column, "src/Version20240101.php", "$this->addSql('ALTER TABLE a DROP b');"},
		{table, "db/changelog/a.xml", `<dropTable tableName="a"/>`}, {rows, "db/changelog/a.yaml", "- delete:\n    tableName: a"},
		{fine, "db/changelog/a.xml", "<createTable tableName=\"a\"/>\n<rollback>\n  <dropTable tableName=\"a\"/>\n</rollback>"},
	} {
		expect(t, c[2], Data, c[0], edits{c[1]: {"", c[2] + "\n"}})
	}
	undo := [2]string{"", "DROP TABLE a;\n"}
	expect(t, "down undoes up", Data, fine, edits{"migrations/1/up.sql": {"", "CREATE TABLE a (id int);\n"}, "migrations/1/down.sql": undo})
	expect(t, "down alone", Data, down, edits{"migrations/1/down.sql": undo})
	expect(t, "down becomes up", Data, table, edits{"migrations/1.down.sql => migrations/2.up.sql": {undo[After], undo[After]}})
	expect(t, "an old drop", Data, fine, edits{sql: marks("DROP TABLE a;\n+SELECT 1;")})
}
