package io.tare.docs;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.commonmark.ext.heading.anchor.IdGenerator;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.parser.IncludeSourceSpans;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;

/** A Markdown file of the repository. */
record Page(Path file, String text) {
  /** A fenced block. Its marks are the words after its language, as in {@code text output}. */
  record Block(String place, String language, List<String> marks, String text) {}

  static Page read(Path file) {
    return new Page(file, Repository.read(file));
  }

  static Stream<Page> all() {
    return Repository.list("pages").stream().map(Path::of).map(Page::read);
  }

  /** The other pages lie beside the code that they describe, and only their links are checked. */
  boolean isInManual() {
    return List.of(Repository.ROOT, Repository.ROOT.resolve("docs")).contains(file.getParent());
  }

  List<Block> blocks() {
    return nodes(FencedCodeBlock.class).map(this::block).toList();
  }

  private Block block(FencedCodeBlock fenced) {
    List<String> info = List.of(fenced.getInfo().split(" ", -1));
    String place = this + ":" + (fenced.getSourceSpans().get(0).getLineIndex() + 1);
    return new Block(place, info.get(0), info.subList(1, info.size()), fenced.getLiteral());
  }

  Stream<String> links() {
    return Stream.of(
            nodes(Link.class).map(Link::getDestination),
            nodes(Image.class).map(Image::getDestination),
            Repository.find("<img src=\"([^\"]+)\"", text))
        .flatMap(links -> links);
  }

  List<String> anchors() {
    IdGenerator ids = IdGenerator.builder().build();
    TextContentRenderer plain = TextContentRenderer.builder().build();
    return nodes(Heading.class).map(heading -> ids.generateId(plain.render(heading))).toList();
  }

  private <T> Stream<T> nodes(Class<T> type) {
    List<Node> nodes = new ArrayList<>();
    add(Parser.builder().includeSourceSpans(IncludeSourceSpans.BLOCKS).build().parse(text), nodes);
    return nodes.stream().filter(type::isInstance).map(type::cast);
  }

  private static void add(Node first, List<Node> nodes) {
    for (Node node = first; node != null; node = node.getNext()) {
      nodes.add(node);
      add(node.getFirstChild(), nodes);
    }
  }

  @Override
  public String toString() {
    return Repository.ROOT.relativize(file).toString();
  }
}
