<feature_model name="Kettle">
<feature_tree>
:r Kettle (kettle)
	:m Body (body)
		:g (bodies) [1,1]
			: Steel (steel)
			: Glass (glass)
	:o Signal (signal)
		:g [1,*]
			: Light (light)
			: Whistle
</feature_tree>
<constraints>
c1: ~glass or light
</constraints>
</feature_model>
