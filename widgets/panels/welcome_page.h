#pragma once

#include <QWidget>

namespace moduscope {

/// What the window shows until a model is open.
class WelcomePage : public QWidget {
    Q_OBJECT
public:
    explicit WelcomePage(QWidget* parent = nullptr);

signals:
    void openRequested();
    void importRequested();
    void predictionsRequested();
    void demoRequested();
};

} // namespace moduscope
