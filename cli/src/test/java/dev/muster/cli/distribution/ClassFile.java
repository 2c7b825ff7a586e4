package dev.muster.cli.distribution;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** What a class declares, and what each of its methods refers to. The class is never loaded. */
final class ClassFile {
  private static final int MAJOR_VERSION_AT = 7;

  /** How code uses a class or one of its members. */
  enum Kind {
    TYPE,
    STATIC,
    /** A field of an object, a constructor, or a method of the superclass. */
    DIRECT,
    VIRTUAL,
    INTERFACE
  }

  /** {@code member} is a name and its descriptor, and is empty for a type. */
  record Use(Kind kind, String owner, String member) {}

  final String name;
  final String jar;
  final int access;

  /** The superclass, if any, and then the interfaces. */
  final List<String> supertypes = new ArrayList<>();

  /** The access flags of each field and method. */
  final Map<String, Integer> members = new HashMap<>();

  final Map<String, List<Use>> uses = new HashMap<>();

  /** {@code jar} is empty for a class of the JDK, whose code is not read. */
  ClassFile(byte[] bytes, String jar) {
    // ASM would refuse the classes of a JDK that is newer than itself.
    bytes[MAJOR_VERSION_AT] = (byte) Opcodes.V21;
    var reader = new ClassReader(bytes);
    this.name = reader.getClassName();
    this.jar = jar;
    this.access = reader.getAccess();
    if (reader.getSuperName() != null) {
      supertypes.add(reader.getSuperName());
    }
    supertypes.addAll(List.of(reader.getInterfaces()));
    int skipped = inJdk() ? ClassReader.SKIP_CODE : ClassReader.SKIP_FRAMES;
    reader.accept(new Members(), skipped | ClassReader.SKIP_DEBUG);
  }

  boolean inJdk() {
    return jar.isEmpty();
  }

  boolean is(int flag) {
    return (access & flag) != 0;
  }

  boolean has(String member, int flag) {
    return (members.getOrDefault(member, 0) & flag) != 0;
  }

  private final class Members extends ClassVisitor {
    Members() {
      super(Opcodes.ASM9);
    }

    @Override
    public FieldVisitor visitField(int flags, String field, String type, String generic, Object x) {
      members.put(field + ":" + type, flags);
      return null;
    }

    @Override
    public MethodVisitor visitMethod(
        int flags, String method, String type, String generic, String[] thrown) {
      members.put(method + type, flags);
      return new Code(uses.computeIfAbsent(method + type, unused -> new ArrayList<>())::add);
    }
  }

  private static final class Code extends MethodVisitor {
    private final Consumer<Use> found;

    Code(Consumer<Use> found) {
      super(Opcodes.ASM9);
      this.found = found;
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
      visitLdcInsn(Type.getObjectType(type));
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String field, String type) {
      boolean shared = opcode == Opcodes.GETSTATIC || opcode == Opcodes.PUTSTATIC;
      found.accept(new Use(shared ? Kind.STATIC : Kind.DIRECT, owner, field + ":" + type));
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String method, String type, boolean x) {
      Kind kind =
          switch (opcode) {
            case Opcodes.INVOKESTATIC -> Kind.STATIC;
            case Opcodes.INVOKEVIRTUAL -> Kind.VIRTUAL;
            case Opcodes.INVOKEINTERFACE -> Kind.INTERFACE;
            default -> Kind.DIRECT;
          };
      if (!owner.startsWith("[")) {
        found.accept(new Use(kind, owner, method + type));
      }
    }

    @Override
    public void visitInvokeDynamicInsn(String method, String type, Handle maker, Object... parts) {
      visitLdcInsn(Type.getReturnType(type));
      List.of(parts).forEach(this::visitLdcInsn);
    }

    @Override
    public void visitLdcInsn(Object constant) {
      if (constant instanceof Type type && type.getSort() == Type.ARRAY) {
        visitLdcInsn(type.getElementType());
      } else if (constant instanceof Type type && type.getSort() == Type.OBJECT) {
        found.accept(new Use(Kind.TYPE, type.getInternalName(), ""));
      } else if (constant instanceof Handle handle && handle.getTag() > Opcodes.H_PUTSTATIC) {
        int opcode =
            switch (handle.getTag()) {
              case Opcodes.H_INVOKESTATIC -> Opcodes.INVOKESTATIC;
              case Opcodes.H_INVOKEVIRTUAL -> Opcodes.INVOKEVIRTUAL;
              case Opcodes.H_INVOKEINTERFACE -> Opcodes.INVOKEINTERFACE;
              default -> Opcodes.INVOKESPECIAL;
            };
        visitMethodInsn(opcode, handle.getOwner(), handle.getName(), handle.getDesc(), false);
      }
    }
  }
}
