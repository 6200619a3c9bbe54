#include "model/formats/torchscript/writer.h"

#include "model/formats/torchscript/objects.h"

namespace moduscope::torchscript {

void write(const Archive& archive, const Network& network, const ExtraFiles& extraFiles,
           std::ostream& stream)
{
    jit::Module module =
        bindTensors(archive, network, [](const at::Tensor& value, const TensorEntry* entry) {
            // A detached tensor shares its values but has a flag of its own.
            return entry != nullptr && entry->requiresGrad ? value.detach().requires_grad_()
                                                           : value;
        });
    const std::scoped_lock lock(archive.bodies->mutex);
    module.store_traced_inputs("forward", archive.tracedInputs);
    module.save(stream, {extraFiles.begin(), extraFiles.end()});
}

} // namespace moduscope::torchscript
