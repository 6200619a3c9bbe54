#pragma once

#include "app/gui/main_window.h"

namespace moduscope {

/// A window with its own workspace. It deletes itself when the window closes.
class Session : public QObject {
    Q_OBJECT
public:
    /// `prepare` is called on this window and on those that are opened from it, before they show.
    explicit Session(const std::function<void(Session&)>& prepare);

    Workspace workspace;
    MainWindow window{workspace};
};

} // namespace moduscope
