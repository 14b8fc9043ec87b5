package conf

// Java functions.
var (
	JavaHome = stringKey("hq.java.home", "",
		"The JDK that runs Java functions. Empty means `JAVA_HOME`, or else the `java` on the PATH.")
	JavaClassPath = stringKey("hq.java.classpath", "",
		"The jars of Hive and Hadoop, parted by colons; `DIR/*` stands for a directory's. Empty means those of `HIVE_HOME` and of `hadoop classpath`.")
	JavaOptions = stringKey("hq.java.options", "-Xmx2g -XX:+UseParallelGC",
		"The options of the JVM that runs Java functions, parted by spaces.")
	AuxJars = stringKey("hive.aux.jars.path", "",
		"Jars that every session has without ADD JAR, parted by commas.")
	ServerJars = stringKey("hq.server.java.jars", "",
		"The only jars whose functions the server's clients may call, parted by commas. Empty means that they can run no Java.")
)
