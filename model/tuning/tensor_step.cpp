#include "model/tuning/tensor_step.h"

#include "model/data/safetensors.h"
#include "model/io/atomic_file.h"

namespace moduscope {

Step stepToSet(const NamedTensors& tensors, const std::filesystem::path& file)
{
    inContext(file.string(), [&] {
        AtomicFile target(file);
        target.write([&](std::ostream& stream) { writeSafetensors(tensors, stream); });
        target.commit();
    });
    return {.op = "set_tensors", .options = {{"path", file.string()}}};
}

} // namespace moduscope
