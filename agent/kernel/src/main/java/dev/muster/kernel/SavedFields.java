package dev.muster.kernel;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonMerge;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.deser.std.StdDelegatingDeserializer;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedField;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.StdDelegatingSerializer;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.fasterxml.jackson.databind.util.Converter;
import dev.muster.api.Prompt;
import dev.muster.schemas.memory.Hit;
import dev.muster.schemas.memory.Recalled;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.wire.StoredSerde;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/**
 * Writes the fields of the kernel's objects that change as a task goes on, and puts them back into
 * fresh objects. Those are the fields that are not final, collections unless they are transient,
 * and the parts marked {@link JsonMerge}. So new state is saved without a word here, and a field's
 * name is part of the stored format.
 */
final class SavedFields {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .annotationIntrospector(new Changing())
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .visibility(PropertyAccessor.FIELD, Visibility.ANY)
          .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .addMixIn(Prompt.Message.class, MessageKinds.class)
          .addModule(values())
          .build();

  @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
  @JsonSubTypes({@JsonSubTypes.Type(Prompt.User.class), @JsonSubTypes.Type(Prompt.Exchange.class)})
  private interface MessageKinds {}

  private static final class Changing extends JacksonAnnotationIntrospector {
    @Override
    public boolean hasIgnoreMarker(AnnotatedMember member) {
      return isFinal(member) && findMergeInfo(member) == null;
    }

    @Override
    public @Nullable Boolean findMergeInfo(Annotated member) {
      return (isFinal(member) && member.getType().isContainerType())
          ? Boolean.TRUE
          : super.findMergeInfo(member);
    }

    private static boolean isFinal(Annotated member) {
      return member instanceof AnnotatedField field
          && Modifier.isFinal(field.getModifiers())
          && !field.getDeclaringClass().isRecord();
    }
  }

  private record Conversion<A, B>(Class<A> from, Class<B> to, Function<A, B> function)
      implements Converter<A, B> {
    @Override
    public B convert(A value) {
      return function.apply(value);
    }

    @Override
    public JavaType getInputType(TypeFactory types) {
      return types.constructType(from);
    }

    @Override
    public JavaType getOutputType(TypeFactory types) {
      return types.constructType(to);
    }
  }

  private record Picture(String mediaType, String base64) {}

  private SavedFields() {}

  static JsonNode of(Object object) {
    return MAPPER.valueToTree(object);
  }

  static void restore(Object object, JsonNode fields) {
    try {
      MAPPER.readerForUpdating(object).readValue(fields);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static SimpleModule values() {
    var module = new SimpleModule();
    List.of(Fact.class, Gap.class, Report.class, TaskRequest.class, Recalled.class, Hit.class)
        .forEach(type -> asStored(module, type));
    saveAs(
        module,
        Prompt.Image.class,
        Picture.class,
        image ->
            new Picture(image.mediaType(), Base64.getEncoder().encodeToString(image.bytes().get())),
        picture ->
            new Prompt.Image(
                picture.mediaType(), () -> Base64.getDecoder().decode(picture.base64())));
    return module;
  }

  private static <T extends SpecificRecord> void asStored(SimpleModule module, Class<T> type) {
    StoredSerde<T> serde = StoredSerde.of(type);
    saveAs(module, type, byte[].class, serde::encode, serde::decode);
  }

  private static <T, S> void saveAs(
      SimpleModule module, Class<T> type, Class<S> saved, Function<T, S> to, Function<S, T> from) {
    module.addSerializer(type, new StdDelegatingSerializer(new Conversion<>(type, saved, to)));
    module.addDeserializer(
        type, new StdDelegatingDeserializer<>(new Conversion<>(saved, type, from)));
  }
}
