#pragma once

#include "model/core/device.h"
#include "model/core/network.h"

namespace moduscope {

namespace ir {
class Executor;
}

/// On a GPU, an id that an embedding has no row for ends the process's use of that GPU. So this
/// works out on the host what each embedding will look up, wherever no layer is needed for that.
class IdGuard {
public:
    /// It does nothing for the CPU, or for a script that cannot be made flat.
    IdGuard(const Network& network, const Device& device);

    /// Takes what bindInputs() gives. Throws Error, naming the module.
    void check(const std::vector<Tensor>& inputs) const;

private:
    struct Table {
        std::string path;
        int64_t rows = 0;
    };

    /// One for each output of `m_ids`.
    std::vector<Table> m_tables;
    std::shared_ptr<const ir::Executor> m_ids;
};

} // namespace moduscope
