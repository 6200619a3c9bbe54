<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-moduscope-project">
    <comment>Moduscope project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="moduscope"/>
    <glob pattern="*.moduscope"/>
  </mime-type>
  <mime-type type="application/x-pytorch-export">
    <comment>PyTorch exported program</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.pt2"/>
  </mime-type>
  <!-- Not a kind of zip: older checkpoints are bare pickles. -->
  <mime-type type="application/x-pytorch-model">
    <comment>PyTorch checkpoint or TorchScript model</comment>
    <glob pattern="*.pt"/>
    <glob pattern="*.pth"/>
    <glob pattern="*.ckpt"/>
  </mime-type>
  <mime-type type="application/x-safetensors">
    <comment>Safetensors weights</comment>
    <glob pattern="*.safetensors"/>
  </mime-type>
</mime-info>
