import com.google.gson.Gson;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.hive.common.io.SessionStream;

/** Runs one script and exits, as Hive's CLI does. Standard input holds a {@link Server.Request}. */
public final class Once {
  public static void main(String[] args) throws Exception {
    var request = new Gson().fromJson(new InputStreamReader(System.in, StandardCharsets.UTF_8), Server.Request.class);
    var out = new SessionStream(System.out, true, "UTF-8");
    int status = 1;
    try (Script script = new Script(request, out, new SessionStream(System.err, true, "UTF-8"))) {
      status = script.run(request.statements);
    } catch (Exception e) {
      e.printStackTrace();
    }
    out.flush();
    Runtime.getRuntime().halt(status);
  }
}
