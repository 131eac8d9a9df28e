package io.tare.examples.ner;

import java.io.IOException;
import java.nio.file.Path;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** A web service that finds the people, places and organisations in English text. */
@SpringBootApplication(proxyBeanMethods = false)
public class NerService {
  public static void main(String[] args) {
    SpringApplication.run(NerService.class, args);
  }

  /** Spring closes the tagger at shutdown, because it is {@link AutoCloseable}. */
  @Bean
  Tagger tagger(@Value("${ner.bert-model}") String bertFolder) throws IOException {
    return bertFolder.isEmpty() ? CrfTagger.load() : BertTagger.load(Path.of(bertFolder));
  }
}
