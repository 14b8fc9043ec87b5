package hq;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;

/** What the functions of one statement share: its jars, time zone and settings. */
final class Statement {
  final URLClassLoader loader;
  final String zone;
  private final boolean confined;
  private final List<String> settings; // name, value, name, value
  private final List<String> versions = new ArrayList<>(); // of the jars

  /** Keeps the classes of the previous statement, and so their compiled code, unless a jar has changed. */
  Statement(Input request, Statement previous) throws IOException {
    List<URL> jars = new ArrayList<>();
    for (String path : request.strings()) {
      File jar = new File(path);
      jars.add(jar.toURI().toURL());
      versions.add(path + " " + jar.length() + " " + jar.lastModified());
    }
    confined = request.flag();
    zone = request.string();
    settings = request.strings();
    boolean same = previous != null && previous.versions.equals(versions);
    loader = same ? previous.loader : new URLClassLoader(jars.toArray(new URL[0]), Statement.class.getClassLoader());
  }

  Class<?> load(String name) {
    if (confined && loader.findResource(Classes.fileOf(name)) == null) {
      throw new Refusal("its class is not in a jar that this server allows");
    }
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException e) {
      throw new Refusal("its class is not found in the added jars, nor in Hive's");
    }
  }

  /** Returns the argument of a function's configure, or null if it has none: a JobConf is slow to make. */
  MapredContext contextFor(Object function, Class<?> base) throws NoSuchMethodException {
    if (function.getClass().getMethod("configure", MapredContext.class).getDeclaringClass() == base) {
      return null;
    }
    JobConf conf = new JobConf();
    conf.setClassLoader(loader);
    for (int i = 0; i < settings.size(); i += 2) {
      conf.set(settings.get(i), settings.get(i + 1));
    }
    MapredContext context = new MapredContext(true, conf) {};
    context.setReporter(Reporter.NULL);
    return context;
  }
}
