package io.tare;

import static org.objectweb.asm.Opcodes.ANEWARRAY;
import static org.objectweb.asm.Opcodes.ASM9;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.NEW;
import static org.objectweb.asm.Opcodes.NEWARRAY;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/** Makes one allocation on the Java heap fail, in copies of classes that report each to this. */
@SuppressWarnings("StaticAssignmentOfThrowable") // Its stack says which allocation failed.
public final class HeapFaults {
  private static Thread victim;
  private static int left;
  private static OutOfMemoryError thrown;

  private HeapFaults() {}

  /** This thread's allocation after so many more will fail. A negative count is never. */
  static void failAfter(int allocations) {
    left = allocations;
    thrown = null;
    victim = Thread.currentThread();
  }

  /** Returns the failure, or null if there were too few allocations. */
  static OutOfMemoryError stop() {
    victim = null;
    return thrown;
  }

  /** Called by the copies. */
  public static void allocate() {
    if (Thread.currentThread().equals(victim) && left-- == 0) {
      thrown = new OutOfMemoryError("a test asked");
      throw thrown;
    }
  }

  static void writeCopy(Class<?> type, Path classPath) throws IOException {
    ClassWriter copy = new ClassWriter(0);
    ClassVisitor rewriter =
        new ClassVisitor(ASM9, copy) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] throwing) {
            MethodVisitor method = super.visitMethod(access, name, descriptor, signature, throwing);
            return new Reporter(method);
          }
        };
    new ClassReader(type.getName()).accept(rewriter, 0);
    Path file = classPath.resolve(Type.getInternalName(type) + ".class");
    Files.createDirectories(file.getParent());
    Files.write(file, copy.toByteArray());
  }

  /** Reports objects, arrays, boxes, joined strings, lambdas that capture, and growing lists. */
  private static final class Reporter extends MethodVisitor {
    Reporter(MethodVisitor next) {
      super(ASM9, next);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
      super.visitTypeInsn(opcode, type);
      reportIf(opcode == NEW || opcode == ANEWARRAY);
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
      super.visitIntInsn(opcode, operand);
      reportIf(opcode == NEWARRAY);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      reportIf(owner.startsWith("java/") && name.matches("valueOf|copyOf|add|put|getBytes"));
      super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    }

    @Override
    public void visitInvokeDynamicInsn(
        String name, String descriptor, Handle bootstrap, Object... arguments) {
      reportIf(!descriptor.startsWith("()"));
      super.visitInvokeDynamicInsn(name, descriptor, bootstrap, arguments);
    }

    private void reportIf(boolean allocates) {
      if (allocates) {
        String faults = Type.getInternalName(HeapFaults.class);
        super.visitMethodInsn(INVOKESTATIC, faults, "allocate", "()V", false);
      }
    }
  }
}
