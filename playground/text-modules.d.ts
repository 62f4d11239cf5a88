declare module "*.bsig" {
  const text: string;
  export default text;
}
