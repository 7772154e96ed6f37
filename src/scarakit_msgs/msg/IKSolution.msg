float64[] positions   # in the order of the reply's joint_names
string elbow          # "right" or "left"; empty for an arm that is no SCARA
