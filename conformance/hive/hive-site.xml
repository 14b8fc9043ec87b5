<?xml version="1.0" encoding="UTF-8"?>
<!-- Hive's defaults, but for what it takes to run in one small process. -->
<configuration>
  <!-- Everything is local, and kept under the server's directory. -->
  <property><name>fs.defaultFS</name><value>file:///</value></property>
  <property><name>mapreduce.framework.name</name><value>local</value></property>
  <property><name>hadoop.tmp.dir</name><value>${java.io.tmpdir}/hadoop</value></property>
  <property><name>hive.exec.scratchdir</name><value>${java.io.tmpdir}/scratch</value></property>
  <property><name>hive.user.install.directory</name><value>${java.io.tmpdir}/install</value></property>
  <property><name>hive.metastore.warehouse.dir</name><value>${java.io.tmpdir}/warehouse</value></property>

  <!-- The Metastore is embedded, on a database in memory. -->
  <property><name>javax.jdo.option.ConnectionURL</name><value>jdbc:derby:memory:metastore;create=true</value></property>
  <property><name>datanucleus.schema.autoCreateAll</name><value>true</value></property>
  <property><name>hive.metastore.schema.verification</name><value>false</value></property>
  <property><name>hive.metastore.try.direct.sql</name><value>false</value></property>

  <!-- Tez runs in this process, with small buffers and short polls. -->
  <property><name>hive.execution.engine</name><value>tez</value></property>
  <property><name>hive.cli.tez.session.async</name><value>false</value></property>
  <property><name>hive.cli.tez.initialize.session</name><value>false</value></property>
  <property><name>hive.rpc.query.plan</name><value>true</value></property>
  <property><name>hive.in.ide.test</name><value>true</value></property>
  <property><name>hive.tez.container.size</name><value>128</value></property>
  <property><name>hive.tez.dag.status.check.interval</name><value>20ms</value></property>
  <property><name>hive.tez.exec.inplace.progress</name><value>false</value></property>
  <property><name>tez.local.mode</name><value>true</value></property>
  <property><name>tez.local.mode.without.network</name><value>true</value></property>
  <property><name>tez.ignore.lib.uris</name><value>true</value></property>
  <property><name>tez.am.tez-ui.webservice.enable</name><value>false</value></property>
  <property><name>tez.am.task.max.failed.attempts</name><value>1</value></property>
  <property><name>tez.am.sleep.time.before.exit.millis</name><value>0</value></property>
  <property><name>tez.dag.recovery.enabled</name><value>false</value></property>
  <property><name>tez.dag.status.pollinterval-ms</name><value>20</value></property>
  <property><name>tez.task.am.heartbeat.interval-ms.max</name><value>10</value></property>
  <property><name>tez.task.get-task.sleep.interval-ms.max</name><value>10</value></property>
  <property><name>tez.runtime.optimize.local.fetch</name><value>true</value></property>
  <property><name>tez.task.scale.memory.enabled</name><value>false</value></property>
  <property><name>tez.runtime.shuffle.fetch.buffer.percent</name><value>0.05</value></property>
  <property><name>tez.runtime.io.sort.mb</name><value>4</value></property>
  <property><name>tez.runtime.unordered.output.buffer.size-mb</name><value>4</value></property>

  <!-- Answers come from the data, and from one evaluator: Hive's vectorized one has its own quirks. -->
  <property><name>hive.vectorized.execution.enabled</name><value>false</value></property>
  <property><name>hive.auto.convert.join</name><value>false</value></property>
  <property><name>hive.compute.query.using.stats</name><value>false</value></property>
  <property><name>hive.query.results.cache.enabled</name><value>false</value></property>
  <property><name>hive.stats.column.autogather</name><value>false</value></property>
  <property><name>hive.materializedview.rewriting</name><value>false</value></property>
  <property><name>hive.materializedview.rewriting.sql</name><value>false</value></property>
</configuration>
