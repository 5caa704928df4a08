import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaCompatibility.SchemaCompatibilityType;

/** Reads "OLD tab NEW" lines, and prints for each whether NEW reads OLD and whether OLD reads NEW. */
public class Verdicts {
  // The parser's check of defaults throws for a default whose record is still being defined.
  static Schema parse(String text) {
    return new Schema.Parser().setValidateDefaults(false).parse(text);
  }

  static String reads(Schema reader, Schema writer) {
    try {
      var verdict = SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getType();
      return verdict == SchemaCompatibilityType.COMPATIBLE ? "yes" : "no";
    } catch (RuntimeException error) {
      // The library throws when a field's name and aliases match two of the writer's fields.
      if (String.valueOf(error.getMessage()).contains("matches multiple fields")) return "ambiguous";
      throw error;
    }
  }

  public static void main(String[] arguments) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var output = new StringBuilder();
    for (String line; (line = input.readLine()) != null; ) {
      String[] texts = line.split("\t");
      Schema before = parse(texts[0]);
      Schema after = parse(texts[1]);
      output.append(reads(after, before)).append(' ').append(reads(before, after)).append('\n');
    }
    System.out.print(output);
  }
}
