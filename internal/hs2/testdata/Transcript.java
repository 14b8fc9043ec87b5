import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Prints what Hive's JDBC driver sees of a server: Transcript URL USER PASSWORD.
 * transcript.txt is what it prints for Apache Hive 4.1's HiveServer2.
 */
public final class Transcript {
  private static Connection connection;

  public static void main(String[] args) throws Exception {
    Class.forName("org.apache.hive.jdbc.HiveDriver");
    try (Connection opened = DriverManager.getConnection(args[0] + "?hive.local.time.zone=UTC#city=Oslo", args[1], args[2])) {
      connection = opened;
      run("drop database if exists jdbc cascade");
      run("create database jdbc");
      connection.setSchema("jdbc");
      System.out.println("schema " + connection.getSchema());
      values();
      statements();
      metadata(connection.getMetaData());
    }
  }

  private static void values() throws SQLException {
    run("create table kinds (bo boolean, ti tinyint, si smallint, i int comment 'a number', bi bigint, f float, d double,"
        + " de decimal(10,2), s string, v varchar(8), c char(4), bin binary, da date, ts timestamp,"
        + " a array<string>, m map<string,int>, st struct<x:int,y:date>) comment 'every type' stored as orc");
    run("insert into kinds select true, -128, 32767, -2147483648, 9223372036854775807, 0.1, -1.5e300, 12.5, '\u4e2d\\t\u6587', 'abc',"
        + " 'ab', unhex('00ff'), date '2024-02-29', timestamp '2024-02-29 01:02:03.5', array('a', null), map('k', 1),"
        + " named_struct('x', 1, 'y', date '2020-01-01')");
    run("select * from kinds");
    run("create table nothing like kinds");
    run("insert into nothing (i) values (1)");
    run("select * from nothing");
    run("select null, 1 + 1 as two, '${city}', interval '1-2' year to month, interval '1 2:3:4' day to second,"
        + " cast('NaN' as double), cast(unhex('61ff') as string), 0.000, timestamp '2024-01-01 00:00:00'");
  }

  private static void statements() throws SQLException {
    run("create table dept (deptno int, dname string, constraint dept_key primary key (deptno) disable)");
    run("create table emp (id int, deptno int, constraint works_in foreign key (deptno) references dept (deptno) disable)"
        + " partitioned by (dt string comment 'the day')");
    run("create external table logs (line string not null disable)");
    run("create view big_dept as select * from dept where deptno > 10");
    run("insert into dept values (10, 'ACCOUNTING'), (20, 'RESEARCH')");
    run("select * from dept where false");
    run("select d.deptno, dname from big_dept d");
    run("show tables");
    run("show views");
    run("show databases like 'jdbc'");
    run("describe emp");
    try (Statement statement = connection.createStatement()) {
      print("formatted", statement.executeQuery("describe formatted emp"), rows -> rows.limit(10));
    }
    run("set hivevar:x=1");
    run("set hivevar:x");
    run("select * from missing");
    run("select missing from dept");
    run("selec 1");
    try (PreparedStatement statement = connection.prepareStatement("select dname from dept where deptno = ? or dname = ?")) {
      statement.setInt(1, 20);
      statement.setString(2, "it's");
      print("prepared", statement.executeQuery());
    }
    try (Statement statement = connection.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY)) {
      statement.setFetchSize(1);
      ResultSet rows = statement.executeQuery("select deptno from dept");
      print("once", rows);
      rows.beforeFirst();
      print("again", rows);
    }
  }

  private static void metadata(DatabaseMetaData server) throws SQLException {
    System.out.println(server.getDatabaseProductName() + " " + server.getDatabaseMajorVersion() + "." + server.getDatabaseMinorVersion());
    print("catalogs", server.getCatalogs());
    print("schemas", server.getSchemas(null, "jd_c%"));
    print("table types", server.getTableTypes(), rows -> rows.filter(row -> !row.contains("_")).distinct());
    print("types", server.getTypeInfo(), rows -> rows.filter(row -> !row.startsWith("USER_DEFINED")));
    print("tables", server.getTables(null, "jdbc", null, null), Stream::sorted);
    print("views", server.getTables(null, "jd%", "%", new String[] {"VIEW"}));
    print("escaped", server.getTables(null, "jdbc", "%\\_%", null));
    print("columns", server.getColumns(null, "jdbc", "kinds", null));
    print("partition columns", server.getColumns(null, "jdbc", "EMP", "d%"));
    print("key columns", server.getColumns(null, "jdbc", "dept", "%"));
    print("not null columns", server.getColumns(null, "jdbc", "logs", "%"));
    print("primary keys", server.getPrimaryKeys(null, "jdbc", "dept"));
    print("foreign keys", server.getCrossReference(null, "jdbc", "dept", null, "jdbc", "emp"));
    for (String name : List.of("explod_", "sqrt")) { // but for the remarks and the name of Hive's class
      print("functions", server.getFunctions(null, null, name), rows -> rows.map(row -> row.replaceAll("\\|[^|]*(\\|\\d)\\|.*", "$1")));
    }
  }

  private static void run(String text) {
    try (Statement statement = connection.createStatement()) {
      if (statement.execute(text)) {
        print(text, statement.getResultSet());
      }
    } catch (SQLException e) {
      String kind = e.getMessage().replaceAll("(?s)(Exception).*", "$1");
      System.out.println("== " + text + "\n" + e.getSQLState() + " " + e.getErrorCode() + " " + kind);
    }
  }

  private static void print(String title, ResultSet rows) throws SQLException {
    print(title, rows, all -> all);
  }

  /** Prints the rows as shown leaves them, which is without what only Hive has. */
  private static void print(String title, ResultSet rows, UnaryOperator<Stream<String>> shown) throws SQLException {
    Stream.Builder<String> lines = Stream.builder();
    ResultSetMetaData columns = rows.getMetaData();
    List<String> cells = new ArrayList<>();
    for (int c = 1; c <= columns.getColumnCount(); c++) {
      cells.add(columns.getColumnLabel(c) + ":" + columns.getColumnTypeName(c) + size(columns, c));
    }
    System.out.println("== " + title + "\n" + String.join("|", cells));
    while (rows.next()) {
      cells.clear();
      for (int c = 1; c <= columns.getColumnCount(); c++) {
        Object value = rows.getObject(c);
        cells.add(value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : String.valueOf(value));
      }
      lines.add(String.join("|", cells));
    }
    shown.apply(lines.build()).forEach(System.out::println);
  }

  private static String size(ResultSetMetaData columns, int c) throws SQLException {
    boolean sized = List.of("decimal", "char", "varchar").contains(columns.getColumnTypeName(c));
    return sized ? "(" + columns.getPrecision(c) + "," + columns.getScale(c) + ")" : "";
  }
}
