#pragma once

#include "model/base/error.h"
#include "model/base/progress.h"
#include "model/core/module.h"
#include "model/core/tensor.h"

#include <functional>

namespace moduscope {

/// Watches one run.
struct Observer {
    /// Called right after each tapped site, with its tensors in order. Later operators may
    /// overwrite them in place, so copy what you keep.
    std::function<void(SiteId, const std::vector<Tensor>&)> onOutput;
    /// Checked between operators.
    Progress progress;
    /// Called as each tapped site starts, with the tensors that it takes other than weights.
    std::function<void(SiteId, const std::vector<Tensor>&)> onInput;
};

/// An operator has failed. The message names it and the shapes of its arguments.
class ForwardError : public Error {
public:
    ForwardError(SiteId site, const std::string& message, std::string details)
        : Error(message, std::move(details))
        , m_site(site)
    {
    }

    /// The operator's, or else that of the call around it.
    SiteId site() const { return m_site; }

private:
    SiteId m_site;
};

} // namespace moduscope
