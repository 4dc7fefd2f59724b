package leakhound.agent;

/** Writes a place in the code as a line of an answer. */
final class Frames {
  private Frames() {}

  static String line(String key, String type, String method, String file, int line, boolean isApp) {
    String place = String.join("\t", type.replace('/', '.'), method, file == null ? "" : file);
    return key + "\t" + place + "\t" + line + (isApp ? "\tapp\n" : "\tlibrary\n");
  }
}
