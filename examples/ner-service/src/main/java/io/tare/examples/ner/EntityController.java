package io.tare.examples.ner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.List;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import tools.jackson.databind.JsonNode;

/** {@code POST /entities}: plain text, or JSON with a field {@code text}, to its entities. */
@RestController
class EntityController {
  record Entities(List<Entity> entities) {}

  private final Tagger tagger;

  EntityController(Tagger tagger) {
    this.tagger = tagger;
  }

  @PostMapping(path = "/entities", consumes = MediaType.APPLICATION_JSON_VALUE)
  Entities fromJson(@RequestBody JsonNode body) {
    JsonNode text = body.path("text");
    if (!text.isString()) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST,
          "The body needs a string field 'text', as in {\"text\": \"Paris is in France.\"}.");
    }
    return new Entities(tagger.find(text.stringValue()));
  }

  // Takes bytes because Spring's own decoding would replace bad ones, and shift the offsets.
  @PostMapping(path = "/entities", consumes = MediaType.TEXT_PLAIN_VALUE)
  Entities fromText(
      @RequestBody byte[] body, @RequestHeader(HttpHeaders.CONTENT_TYPE) MediaType type) {
    Charset charset = requireNonNullElse(type.getCharset(), UTF_8);
    ByteBuffer bytes = ByteBuffer.wrap(body);
    try {
      return new Entities(tagger.find(charset.newDecoder().decode(bytes).toString()));
    } catch (CharacterCodingException e) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST,
          "The body is not valid %s at byte %d. Name its charset in Content-Type."
              .formatted(charset, bytes.position()),
          e);
    }
  }
}
