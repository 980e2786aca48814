import { Signature } from '../../web/training/Signature';

/** What the ONNX file takes and gives. */
export function OnnxNote({ shape, about, classes }: { shape: number[]; about: string; classes: string[] }) {
  return (
    <Signature
      input={{ name: 'pixels', shape, about }}
      output={{ name: 'probabilities', shape: [classes.length], about: 'one for each class.', labels: classes }}
    />
  );
}
