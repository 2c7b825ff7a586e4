package dev.muster.schemas.common;

import org.apache.avro.specific.SpecificRecordBase;
import org.apache.avro.util.ClassSecurityValidator;

/**
 * The base of every generated record. Avro loads no class by name until it is trusted, and even a
 * builder loads the classes of its defaults, so the trust must come with the records themselves.
 */
public abstract class Contract extends SpecificRecordBase {
  private static final long serialVersionUID = 1L;

  static {
    ClassSecurityValidator.setGlobal(
        ClassSecurityValidator.composite(
            ClassSecurityValidator.getGlobal(),
            type ->
                Contract.class.isAssignableFrom(type)
                    || (type.isEnum() && type.getName().startsWith("dev.muster.schemas."))));
  }

  protected Contract() {}
}
