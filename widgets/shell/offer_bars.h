#pragma once

#include <functional>

class QWidget;

namespace moduscope {

class Workspace;

/// Offers to restore what a crash has left. `confirm` calls its argument once what is open may go.
QWidget* createRecoveryBar(Workspace& workspace,
                           const std::function<void(const std::function<void()>&)>& confirm);

/// Says that the model's file has changed or vanished, and offers to reload it.
QWidget* createSourceBar(Workspace& workspace, const std::function<void()>& reloadModel);

} // namespace moduscope
