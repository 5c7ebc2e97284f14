import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * Kafka Streams: JSON events to counts, in a cached store in memory with a changelog.
 *
 * <p>Nothing is checked, and a repeated event counts again. It tells Redis how many messages it has
 * committed, and on its way out writes its counts to cells.csv.
 */
public class Counts implements Processor<byte[], byte[], Void, Void> {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static OutputStream redis;
  private KeyValueStore<String, Long> store;
  private long counted, committing, countedAtLastLook;

  public static void main(String[] arguments) throws IOException {
    URI address = URI.create(System.getenv("COTERIE_REDIS"));
    redis = new Socket(address.getHost(), address.getPort()).getOutputStream();
    String prefix = System.getenv("COTERIE_TOPIC_PREFIX");
    var cells =
        Stores.keyValueStoreBuilder(
            Stores.inMemoryKeyValueStore("cells"), Serdes.String(), Serdes.Long());
    var bytes = new ByteArrayDeserializer();
    Topology topology =
        new Topology()
            .addSource("events", bytes, bytes, prefix + ".events")
            .addProcessor("count", Counts::new, "events")
            .addStateStore(cells.withCachingEnabled(), "count");
    Properties settings = new Properties();
    settings.put("application.id", prefix);
    settings.put("bootstrap.servers", System.getenv("COTERIE_KAFKA").replace("kafka://", ""));
    settings.put("state.dir", "state");
    settings.put("statestore.cache.max.bytes", 256L << 20);
    settings.put("max.poll.records", 10_000);
    settings.put("poll.ms", 10);
    settings.put("producer.batch.size", 256 << 10);
    KafkaStreams streams = new KafkaStreams(topology, settings);
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }

  @Override
  public void init(ProcessorContext<Void, Void> context) {
    store = context.getStateStore("cells");
    context.schedule(Duration.ofMillis(50), PunctuationType.WALL_CLOCK_TIME, now -> look(context));
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    try {
      JsonNode event = JSON.readTree(record.value());
      String user = event.get("user").asText();
      long time = event.get("time").asLong();
      if (event.has("seen")) {
        for (JsonNode device : event.get("seen")) {
          add("counts," + user + "," + time / 3600 + "," + device.get("id").asText());
        }
      } else {
        add("visits," + user + "," + time / 900 + "," + event.get("place").asText());
      }
      counted++;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private void add(String cell) {
    Long held = store.get(cell);
    store.put(cell, held == null ? 1 : held + 1);
  }

  /** Commits only once its partition has gone quiet, so that the cache saves all that it can. */
  private void look(ProcessorContext<Void, Void> context) {
    try {
      if (committing > 0) {
        redis.write(("INCRBY messages " + committing + "\r\n").getBytes());
        committing = 0;
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    if (counted > 0 && counted == countedAtLastLook) {
      committing = counted;
      counted = 0;
      context.commit();
    }
    countedAtLastLook = counted;
  }

  @Override
  public void close() {
    try (var file = Files.newBufferedWriter(Path.of("cells.csv"), CREATE, APPEND);
        var cells = store.all()) {
      while (cells.hasNext()) {
        var cell = cells.next();
        file.write(cell.key + "," + cell.value + "\n");
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
